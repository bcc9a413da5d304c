"""Finding faces and their points in one picture."""
