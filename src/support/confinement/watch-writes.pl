# ARCH LOG PROGRAM...
# Logs each path that the program tries to change, since Landlock tells nobody of a refusal. It decides nothing:
# seccomp holds each such call until we have read its path.
my ($arch, $log_path) = (shift, shift);
# The calls by their numbers, and which argument is the path. One that is not the first follows a folder's descriptor.
my $is_x64 = $arch eq 'x64';
my %opens = $is_x64 ? (2 => 0, 257 => 1) : (56 => 1);
my %mkdirs = $is_x64 ? (83 => 0, 258 => 1) : (34 => 1);
my %removals = $is_x64 ? (76 => 0, 84 => 0, 87 => 0, 263 => 1) : (45 => 0, 35 => 1);
my %renames = $is_x64 ? (82 => 0, 264 => 1, 316 => 1) : (38 => 1, 276 => 1);
my %path_at = (%opens, %mkdirs, %removals, %renames);
my $seccomp = $is_x64 ? 317 : 277;
my ($load, $if_equal, $if_any_bit, $return) = (0x20, 0x15, 0x45, 0x06);
my ($notify, $allow, $for_writing, $with_listener) = (0x7fc00000, 0x7fff0000, 0x43, 4 | 8 | 32);
my ($receive, $answer, $go_on, $from_cwd) = (0xc0502100, 0xc0182101, 1, -100);

# The filter: a call of ours, and of `open` only one that may write, is held. All else is allowed.
my @steps = map {
  my $flags_at = 16 + 8 * ($path_at{$_} + 1);
  my @if_writing = exists $opens{$_} ? ([$load, 0, 0, $flags_at], [$if_any_bit, 0, 1, $for_writing]) : ();
  ([$load, 0, 0, 0], [$if_equal, 0, 1 + @if_writing, $_], @if_writing, [$return, 0, 0, $notify]);
} keys %path_at;
my $filter = join '', map { pack 'SCCL', @$_ } @steps, [$return, 0, 0, $allow];

open my $log, '>', $log_path;
my $descriptor = syscall $seccomp, 1, $with_listener, my $program = pack('Sx6P', 1 + @steps, $filter);
my $child = $descriptor < 0 ? 0 : fork;
exec { $ARGV[0] } @ARGV or exit 127 unless $child;

# We outlive the program, whose calls would fail without us.
@SIG{qw(TERM INT HUP CHLD)} = (sub { }) x 4;
open my $listener, '<&=', $descriptor;
vec(my $waiting = '', $descriptor, 1) = 1;
until (waitpid $child, 1) {
  select(my $ready = $waiting, undef, undef, 0.05) > 0 && ioctl $listener, $receive, my $call = "\0" x 80 or next;
  my ($id, $pid, $number, @arguments) = unpack 'QLx4lx12q6', $call;
  my $path = path_of($pid, $path_at{$number} // 0, @arguments);
  syswrite $log, "$path\0" unless exists $mkdirs{$number} && -e $path;
  ioctl $listener, $answer, my $reply = pack('QqlL', $id, 0, 0, $go_on);
}
exit($? & 127 ? 128 + ($? & 127) : $? >> 8);

sub path_of {
  my ($pid, $at, @arguments) = @_;
  open my $memory, '<', "/proc/$pid/mem" or return '';
  sysseek $memory, $arguments[$at], 0;
  sysread $memory, my $bytes, 4096;
  my $path = unpack 'Z*', $bytes;
  my $folder = $at ? unpack 'l', pack 'q', $arguments[$at - 1] : $from_cwd;
  $path =~ m{^/} ? $path : readlink($folder == $from_cwd ? "/proc/$pid/cwd" : "/proc/$pid/fd/$folder") . "/$path";
}
