// Macros that programs commonly define before they include a library.
#pragma once

// Qt
#define slots
#define signals public
#define emit
#define foreach(variable, container) for (variable : container)
#define forever for (;;)

// Windows
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define near
#define far
#define pascal
#define small char
#define hyper long long
#define interface struct
#define IN
#define OUT
#define OPTIONAL
#define CONST const
#define ERROR 0

// X11
#define Bool int
#define Status int
#define None 0
#define Success 0
#define True 0
#define False 0
#define Always 0
#define Complex 0
#define Above 0
#define Below 0
#define Convex 0
#define Expose 0
#define Unsorted 0

// Sizes and constants
#define real double
#define Real double
#define A 7
#define B 7
#define C 7
#define D 7
#define E 7
#define F 7
#define G 7
#define H 7
#define I 7
#define J 7
#define K 7
#define L 7
#define M 7
#define N 7
#define O 7
#define P 7
#define Q 7
#define R 7
#define S 7
#define T 7
#define U 7
#define V 7
#define W 7
#define X 7
#define Y 7
#define Z 7
#define c 7
#define e 7
#define g 7
#define h 7
#define k 7
#define m 7
#define n 7
#define pi 7
#define PI 7
#define eps 7
#define EPS 7
#define dt 7
#define dx 7
#define NX 7
#define NY 7
#define NZ 7
#define DIM 7
#define SIZE 7
#define TILE 7
#define BLOCK_SIZE 7
#define WARP_SIZE 7
