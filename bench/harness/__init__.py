"""Races fewop against its peers. bench/run is the way in."""
