// ENTRIES expands to ENTRY(1) ... ENTRY(16384), as many as entryCount.
#define E4(n) ENTRY(n); ENTRY(n+1); ENTRY(n+2); ENTRY(n+3)
#define E16(n) E4(n); E4(n+4); E4(n+8); E4(n+12)
#define E64(n) E16(n); E16(n+16); E16(n+32); E16(n+48)
#define E256(n) E64(n); E64(n+64); E64(n+128); E64(n+192)
#define E1024(n) E256(n); E256(n+256); E256(n+512); E256(n+768)
#define E4096(n) E1024(n); E1024(n+1024); E1024(n+2048); E1024(n+3072)
#define ENTRIES E4096(1); E4096(4097); E4096(8193); E4096(12289)
