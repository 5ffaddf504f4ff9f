"""What is known about agents, and what follows from it. No I/O, and no client's field names."""
