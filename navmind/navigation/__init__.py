"""Walking and scoring a plan on a floor polygon. It needs no renderer and no Habitat."""
