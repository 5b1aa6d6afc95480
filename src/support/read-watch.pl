# Arguments: the numbers of inotify_init1 and inotify_add_watch. Input: paths, each ended by NUL, and then an empty one.
# It prints a line once it watches them. At the end of its input it exits 0, unless a file was read before it was written.
my ($init, $add_watch) = map { 0 + (/^(\d+)$/)[0] } @ARGV;
my ($non_blocking, $is_folder, $overflow) = (0x800, 0x40000000, 0x4000);
my ($access, $modify, $close_unwritten, $moved_to) = (0x1, 0x2, 0x10, 0x80);
my ($reads, $writes) = ($access | $close_unwritten, $modify | $moved_to);

my $descriptor = syscall $init, $non_blocking;
open my $events, '<&=', $descriptor or exit 1;
($/, $|) = ("\0", 1);
while (<STDIN>) {
  my ($path) = /^(.+)\0/s or last;
  syscall($add_watch, $descriptor, $path, $reads | $writes) >= 0 or exit 1;
}
print "\n";
1 while <STDIN>;

my %written;
while (sysread $events, my $buffer, 65536) {
  while ($buffer ne '') {
    (my ($watch, $mask, $name), $buffer) = unpack 'l L x4 L/Z a*', $buffer;
    next if $mask & $is_folder;
    exit 1 if $mask & $overflow or $mask & $reads and not $written{"$watch $name"};
    $written{"$watch $name"} = 1 if $mask & $writes;
  }
}
