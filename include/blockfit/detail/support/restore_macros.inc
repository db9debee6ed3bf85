// Ends hide_macros.inc.
BLOCKFIT_FOREIGN_MACROS(BLOCKFIT_POP_MACRO)
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic pop
#endif
