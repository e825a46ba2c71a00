! One step of diffusion with decay. Try: fewop rewrite examples/diffusion.f90 --diff
subroutine diffuse(n, u, next, depth, kappa, dt, dx, dy, decay)
  implicit none
  integer, parameter :: dp = kind(1d0)
  integer, intent(in) :: n
  real(dp), intent(in) :: u(n, n), depth(n), kappa, dt, dx, dy, decay
  real(dp), intent(inout) :: next(n, n)
  integer :: i, j
  ! fewop begin
  do j = 2, n - 1
    do i = 2, n - 1
      next(i, j) = u(i, j)*exp(-decay*dt/depth(j)) &
        + kappa*dt*(u(i+1, j) - 2*u(i, j) + u(i-1, j))/dx**2 &
        + kappa*dt*(u(i, j+1) - 2*u(i, j) + u(i, j-1))/dy**2
    end do
  end do
  ! fewop end
end subroutine
