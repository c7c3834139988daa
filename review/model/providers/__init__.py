"""One module for each way to reach a model. Each imports its own SDK, so it is loaded only when used."""
