"""Where starting structures come from: prototypes, the user's library and generated cells."""
