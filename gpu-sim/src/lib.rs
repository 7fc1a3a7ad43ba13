//! Warploom's PTX simulator, with race and memory checks.
