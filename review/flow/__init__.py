"""Where untrusted data and the identity go, and what each test proves."""
