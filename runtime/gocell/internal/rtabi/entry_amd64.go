package rtabi

// entrySize is the bytes of machine code in one entry.
const entrySize = 11
