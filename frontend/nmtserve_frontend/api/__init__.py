"""One thin module per wire format."""
