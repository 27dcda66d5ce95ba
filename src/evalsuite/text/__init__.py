"""What a text, a number or a cell says to a person. Every check and every file reader asks here."""
