"""The verdict cache, rate limits and spending, on one machine."""
