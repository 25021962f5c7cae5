"""The Simulator and Navigator protocols, with Habitat and embedded back ends."""
