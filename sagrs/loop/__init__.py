"""Ask and tell, and the loop over them."""
