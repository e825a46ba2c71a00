program threads
  implicit none
  integer :: i
  double precision :: u(2000), x
  x = 0.3d0
  ! fewop begin
  do i = 1, 2000
    u(i) = i*exp(x) ! HOISTED
  end do
  ! fewop end
  !$omp parallel do num_threads(2)
  do i = 1, 2000
    ! fewop begin
    u(i) = u(i) + x
    u(i) = sin(x*i)*sin(x*i) + u(i) ! CHANGED
    ! fewop end
  end do
  print *, u
end program
