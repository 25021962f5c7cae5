"""ProcTHOR's houses (Deitke et al., 2022), rebuilt from their JSON without Unity."""
