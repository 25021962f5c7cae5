"""Sweet Home 3D furniture libraries: their catalogues, their models, and which suit our labels."""
