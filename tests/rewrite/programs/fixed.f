      PROGRAM FIXED
      IMPLICIT REAL*8 (A-H,O-Z)
      PARAMETER (N = 6)
      REAL S
      INTEGER COUNT
      COMMON /GRID/ U(N,N,2), V(N,N)
      DIMENSION W(N)
      EQUIVALENCE (FIRST, W(1))
      SQUARE(T) = T*T
      DATA X, Y, S, COUNT, K /1.7D0, 2.9D0, 0.3, 7, 3/
      DO 5 J = 1, N
      DO 5 I = 1, N
      W(I) = I
      V(I,J) = 0.01D0*I
      U(I,J,1) = I + J*J
    5 U(I,J,2) = I*J
      KM = 1
      KP = 1
c     fewop begin
      A = COUNT/2*X*Y + COUNT/2*X*X + 1./3.*X + 0.1*X*Y ! CHANGED
      B = S*S/3*X*Y + X**K*Y + (-X)**K*Y + 2**(-1)*X ! CHANGED
C     A comment between lines.
     &    + SQRT(2.)*X*Y + DSQRT(X)*Y + FLOAT(K)/2*Y + MOD(COUNT,K)*Y
      C = SQUARE(X)*Y + SQUARE(X)*X ! NOTED
      IF (X .GT. 1.D0) C = C*X*Y + C*X*X ! NOTED
      D = X * Y * 1 0 + X*X*10 + DEXP(X*Y) + DEXP(X*Y)*Y                CARD0010
      DO 20 J = 3, N - 2
      DO 20 I = 3, N - 2
      U(I,J,KP) = 2*U(I,J,KM) - U(I,J,KP) - V(I,J)*(60*U(I,J,KM)
     1  - 16*(U(I+1,J,KM) + U(I-1,J,KM) + U(I,J-1,KM) + U(I,J+1,KM))
     2  + U(I+2,J,KM) + U(I-2,J,KM) + U(I,J-2,KM) + U(I,J+2,KM))
   20 CONTINUE
      DO 30 I = 1, N
         W(I) = W(I) + SQRT(FIRST)
   30 CONTINUE
      ZERO = 0
      DO 40 I = N, 1, -1
         W(I) = W(I)*EXP(X/Y) ! HOISTED
   40 CONTINUE
      DO I = 1, K - 3
         W(I) = W(I) + LOG(X/ZERO) ! HOISTED
      END DO
      DO 50 I = 1, N
	IF (ZERO .EQ. 0) GO TO 50
	W(I) = W(I) + X/ZERO
   50 CONTINUE
*     FEWOP END
      PRINT *, A, B, C, D, U, W
      END
