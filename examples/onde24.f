C     ONDE24: one step of the wave equation in two dimensions, fourth
C     order in space. Try: fewop rewrite examples/onde24.f --diff
      SUBROUTINE ONDE24(N, U, V, KM, KP)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION U(N,N,2), V(N,N)
C     FEWOP BEGIN
      DO 20 J = 3, N - 2
        DO 10 I = 3, N - 2
          U(I,J,KP) = 2*U(I,J,KM) - U(I,J,KP) - V(I,J)*(60*U(I,J,KM)
     &      - 16*(U(I+1,J,KM) + U(I-1,J,KM) + U(I,J-1,KM) + U(I,J+1,KM))
     &      + U(I+2,J,KM) + U(I-2,J,KM) + U(I,J-2,KM) + U(I,J+2,KM))
   10   CONTINUE
   20 CONTINUE
C     FEWOP END
      END
