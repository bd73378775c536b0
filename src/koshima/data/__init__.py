"""Tables, and the choices that they record."""
