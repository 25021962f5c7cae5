"""The two cognitive maps of a scene: the Allocentric-Spatial Tree and the route map (paper §2.2)."""
