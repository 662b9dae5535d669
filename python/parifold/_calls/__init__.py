"""What a call into the library needs: its arguments, its memory, its turn and its future."""
