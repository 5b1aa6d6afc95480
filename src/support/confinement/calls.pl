# The system calls that can change a file or reach a server: the number on x64, that on arm64, and the arguments.
#   dir      the folder that the next path starts from      fd       an open file, whose mode or owner changes
#   file     a path that changes, through any link          entry    a path that changes or goes, even if it is a link
#   new      a path that must not be there yet              target   a path that is made or replaced
#   bind     the address of a new socket                    connect  the address of a server
#   open, at the flags of `open`, and those that say not to follow a link
our %calls = (
  open         => [2,   undef, qw(file open)],
  openat       => [257, 56,    qw(dir file open)],
  creat        => [85,  undef, qw(target)],
  truncate     => [76,  45,    qw(file)],
  mkdir        => [83,  undef, qw(new)],
  mkdirat      => [258, 34,    qw(dir new)],
  mknod        => [133, undef, qw(new)],
  mknodat      => [259, 33,    qw(dir new)],
  symlink      => [88,  undef, qw(- new)],
  symlinkat    => [266, 36,    qw(- dir new)],
  link         => [86,  undef, qw(entry new)],
  linkat       => [265, 37,    qw(dir entry dir new)],
  rename       => [82,  undef, qw(entry target)],
  renameat     => [264, 38,    qw(dir entry dir target)],
  renameat2    => [316, 276,   qw(dir entry dir target)],
  rmdir        => [84,  undef, qw(entry)],
  unlink       => [87,  undef, qw(entry)],
  unlinkat     => [263, 35,    qw(dir entry)],
  chmod        => [90,  undef, qw(file)],
  fchmod       => [91,  52,    qw(fd)],
  fchmodat     => [268, 53,    qw(dir file)],
  fchmodat2    => [452, 452,   qw(dir file - at)],
  chown        => [92,  undef, qw(file)],
  fchown       => [93,  55,    qw(fd)],
  lchown       => [94,  undef, qw(entry)],
  fchownat     => [260, 54,    qw(dir file - - at)],
  utime        => [132, undef, qw(file)],
  utimes       => [235, undef, qw(file)],
  futimesat    => [261, undef, qw(dir file)],
  utimensat    => [280, 88,    qw(dir file - at)],
  setxattr     => [188, 5,     qw(file)],
  lsetxattr    => [189, 6,     qw(entry)],
  fsetxattr    => [190, 7,     qw(fd)],
  removexattr  => [197, 14,    qw(file)],
  lremovexattr => [198, 15,    qw(entry)],
  fremovexattr => [199, 16,    qw(fd)],
  bind         => [49,  200,   qw(- bind)],
  connect      => [42,  203,   qw(- connect)],
);
# The calls that only look for a path, or list an open folder.
our %lookups = (
  stat       => [4,   undef, qw(lookup)],
  lstat      => [6,   undef, qw(lookup)],
  newfstatat => [262, 79,    qw(dir lookup)],
  statx      => [332, 291,   qw(dir lookup)],
  access     => [21,  undef, qw(lookup)],
  faccessat  => [269, 48,    qw(dir lookup)],
  faccessat2 => [439, 439,   qw(dir lookup)],
  chdir      => [80,  49,    qw(lookup)],
  execve     => [59,  221,   qw(lookup)],
  getdents64 => [217, 61,    qw(list)],
);
# io_uring_setup, openat2, setxattrat and removexattrat. A program that is told they do not exist uses those above.
our @hidden_calls = (425, 437, 463, 466);
