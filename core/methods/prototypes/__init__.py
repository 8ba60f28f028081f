"""Methods that classify by the nearest of some learned prototypes."""
