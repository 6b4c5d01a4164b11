"""Language models behind one interface, and the care that calling them takes."""
