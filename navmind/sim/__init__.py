"""The Simulator protocol, with Habitat and embedded back ends."""
