"""From depth and masks to a scene: a voxel cloud, its objects, walls and free space."""
