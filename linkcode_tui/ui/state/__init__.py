"""What one window keeps. Commands change it, and controllers show it."""
