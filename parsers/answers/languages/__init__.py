"""The words and number formats of each language that the verifier reads."""
