model: tiny
