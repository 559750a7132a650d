"""The kinds of variable. Each maps its own values to and from unit coordinates."""
