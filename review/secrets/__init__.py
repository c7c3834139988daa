"""Finds the literal secrets in code, so that none is sent, stored or printed."""
