"""Write sessions in formats that people and other programs read."""
