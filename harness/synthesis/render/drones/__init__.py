"""Ground-to-air frames of drones, payloads and birds."""
