module kinds
  use, intrinsic :: iso_fortran_env, only: wp => real64
  implicit none
  integer, parameter :: dp = selected_real_kind(15, 307), qp = selected_real_kind(30)
  real(dp) :: shared = 2
  type point
    real(dp) :: x, y(2)
  end type
contains
  real(dp) function bump()
    shared = shared + 1
    bump = shared
  end function
end module

subroutine labelled(n, u, x)
  double precision u(n), x
  ! fewop begin
  do 10 i = 1, n
10  u(i) = u(i)*u(i)*x + u(i)*u(i)*sin(x) + cos(u(i)*u(i)) ! HOISTED
  ! fewop end
end

program free
  use kinds
  implicit none
  integer :: i, j, n
  real(kind=wp) :: x, y, a, b, c, u(4), m(4, 4)
  real(dp), target :: t(4)
  real(dp), pointer :: p
  real(dp), allocatable :: none(:)
  real(qp) :: wide
  complex(dp) :: z
  real :: single
  type(point) :: here
  x = 1.7_dp; y = 2.9d0; n = 4; u = 1; m = 2; t = 3; wide = 1; z = (1, 2)
  p => t(2)
  here = point(1, [2, 3])
  print *, len('! fewop end')
  !  FEWOP  BEGIN
  a = 0.1_dp*x*y + 0.1*x*x + real(n, dp)/3*x + real(n)/3*x + & ! CHANGED
    & here%x*x*here%y(2) + max(x, y)*x + n/3*x
  single = x*y*a + x*x*a ! CHANGED
  b = single*x + single*y + x*y*a + x*x*a ! CHANGED
  c = bump()*x + bump()*y ! NOTED
  c = c + wide*x + wide*y ! NOTED
  c = c + real(z)*x + abs(z)*x ! NOTED
  u = u*x + u*y ! NOTED
  u(2:3) = u(1:2)*x + u(1:2)*y ! NOTED
  where (u > 0)
    u = u*x + u*y ! NOTED
  end where
  outer: do j = 1, n
    do i = j, n
      y = sqrt(x + j) ! HOISTED
      m(i, j) = m(i, j)*y*y + u(j)*exp(x) ! HOISTED
    end do
  end do outer
  do i = 1, n - 4
    u(i) = u(i)*sqrt(none(1)) ! HOISTED
  end do
  do i = 1, n
    t(i) = t(i) + sqrt(p)
  end do
  do i = 1, n
    if (.not. allocated(none)) exit
    u(i) = sqrt(none(1))
  end do
  do i = 1, n
    u(i) = u(i) + sqrt(shared)
    c = c + bump() ! NOTED
  end do
  associate (other => x)
    do i = 1, n
      other = other + 1 ! NOTED
      u(i) = u(i) + sqrt(x)
    end do
  end associate
  do concurrent (i = 1:n)
    t(i) = sin(t(i)*x)*sin(t(i)*x) ! CHANGED
  end do
  ! fewop end
  call labelled(n, u, x)
  call inner()
  print *, a, b, c, u, m, t
contains
  subroutine inner()
    integer :: x
    x = 7
    ! fewop begin
    a = a + x/2*y*b + x/2*y*c ! CHANGED
    ! fewop end
  end subroutine
end program
