static_assert(false, "the header has been parsed");
