"""From video to mouth pictures."""
