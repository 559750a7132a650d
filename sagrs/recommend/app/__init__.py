"""What the terminal and the web page share: a person's saved answers, and the controller."""
