"""From statements to problems and topics."""
