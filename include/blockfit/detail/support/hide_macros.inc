// Hides macros that Qt, Windows, X11 and numerical programs define, from blockfit and from the Hana
// and standard headers that it includes. Each public header starts with this file and ends with
// restore_macros.inc; they nest.

#ifndef BLOCKFIT_FOREIGN_MACROS
#define BLOCKFIT_FOREIGN_MACROS(BLOCKFIT_DO) \
  BLOCKFIT_DO("a") BLOCKFIT_DO("b") BLOCKFIT_DO("c") BLOCKFIT_DO("d") BLOCKFIT_DO("e") \
  BLOCKFIT_DO("f") BLOCKFIT_DO("g") BLOCKFIT_DO("h") BLOCKFIT_DO("i") BLOCKFIT_DO("j") \
  BLOCKFIT_DO("k") BLOCKFIT_DO("l") BLOCKFIT_DO("m") BLOCKFIT_DO("n") BLOCKFIT_DO("o") \
  BLOCKFIT_DO("p") BLOCKFIT_DO("q") BLOCKFIT_DO("r") BLOCKFIT_DO("s") BLOCKFIT_DO("t") \
  BLOCKFIT_DO("u") BLOCKFIT_DO("v") BLOCKFIT_DO("w") BLOCKFIT_DO("x") BLOCKFIT_DO("y") \
  BLOCKFIT_DO("z") BLOCKFIT_DO("A") BLOCKFIT_DO("B") BLOCKFIT_DO("C") BLOCKFIT_DO("D") \
  BLOCKFIT_DO("E") BLOCKFIT_DO("F") BLOCKFIT_DO("G") BLOCKFIT_DO("H") BLOCKFIT_DO("I") \
  BLOCKFIT_DO("J") BLOCKFIT_DO("K") BLOCKFIT_DO("L") BLOCKFIT_DO("M") BLOCKFIT_DO("N") \
  BLOCKFIT_DO("O") BLOCKFIT_DO("P") BLOCKFIT_DO("Q") BLOCKFIT_DO("R") BLOCKFIT_DO("S") \
  BLOCKFIT_DO("T") BLOCKFIT_DO("U") BLOCKFIT_DO("V") BLOCKFIT_DO("W") BLOCKFIT_DO("X") \
  BLOCKFIT_DO("Y") BLOCKFIT_DO("Z") BLOCKFIT_DO("slots") BLOCKFIT_DO("signals") \
  BLOCKFIT_DO("emit") BLOCKFIT_DO("foreach") BLOCKFIT_DO("forever") BLOCKFIT_DO("min") \
  BLOCKFIT_DO("max") BLOCKFIT_DO("near") BLOCKFIT_DO("far") BLOCKFIT_DO("small") \
  BLOCKFIT_DO("interface") BLOCKFIT_DO("Bool") BLOCKFIT_DO("Status") BLOCKFIT_DO("None") \
  BLOCKFIT_DO("Success") BLOCKFIT_DO("True") BLOCKFIT_DO("False") BLOCKFIT_DO("Always") \
  BLOCKFIT_DO("Complex") BLOCKFIT_DO("Above") BLOCKFIT_DO("Below") BLOCKFIT_DO("real") \
  BLOCKFIT_DO("Real") BLOCKFIT_DO("Index") BLOCKFIT_DO("Count") BLOCKFIT_DO("pi")
#define BLOCKFIT_PRAGMA(BLOCKFIT_TEXT) _Pragma(#BLOCKFIT_TEXT)
#define BLOCKFIT_PUSH_MACRO(BLOCKFIT_NAME) BLOCKFIT_PRAGMA(push_macro(BLOCKFIT_NAME))
#define BLOCKFIT_POP_MACRO(BLOCKFIT_NAME) BLOCKFIT_PRAGMA(pop_macro(BLOCKFIT_NAME))
#endif

BLOCKFIT_FOREIGN_MACROS(BLOCKFIT_PUSH_MACRO)

#undef a
#undef b
#undef c
#undef d
#undef e
#undef f
#undef g
#undef h
#undef i
#undef j
#undef k
#undef l
#undef m
#undef n
#undef o
#undef p
#undef q
#undef r
#undef s
#undef t
#undef u
#undef v
#undef w
#undef x
#undef y
#undef z
#undef A
#undef B
#undef C
#undef D
#undef E
#undef F
#undef G
#undef H
#undef I
#undef J
#undef K
#undef L
#undef M
#undef N
#undef O
#undef P
#undef Q
#undef R
#undef S
#undef T
#undef U
#undef V
#undef W
#undef X
#undef Y
#undef Z
#undef slots
#undef signals
#undef emit
#undef foreach
#undef forever
#undef min
#undef max
#undef near
#undef far
#undef small
#undef interface
#undef Bool
#undef Status
#undef None
#undef Success
#undef True
#undef False
#undef Always
#undef Complex
#undef Above
#undef Below
#undef real
#undef Real
#undef Index
#undef Count
#undef pi

// A baked table gives hidden templates internal linkage, and nvcc would warn of their visibility.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1407
#endif
