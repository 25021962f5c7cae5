"""From boxes and free space to landmarks, regions, doorways, descriptions and chains."""
