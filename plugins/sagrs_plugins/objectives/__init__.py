"""Problems to try an optimiser on."""
