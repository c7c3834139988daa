"""Reviews through the Message Batches API: half the price, and up to a day for each round."""
