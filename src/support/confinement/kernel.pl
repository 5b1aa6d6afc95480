# What the guard asks of Linux: to hold a program's calls for an answer (seccomp), and to bound its writes (Landlock).
our %of_arch = (
  x64   => { column => 0, id => 0xc000003e, clone => 56,  prctl => 157, seccomp => 317 },
  arm64 => { column => 1, id => 0xc00000b7, clone => 220, prctl => 167, seccomp => 277 },
);
our ($O_PATH, $O_CREAT, $FOR_WRITING, $ENOSYS) = (1 << 21, 0x40, 0x243, 38);

# Runs `$program` in a child whose calls are held. Returns its id, and the handle on which those calls arrive.
sub start_held {
  my ($arch, $filter, $program) = @_;
  # We may read the memory only of our descendants, so an orphan must become our child.
  my ($no_new_privileges, $adopt_orphans) = (38, 36);
  syscall $arch->{prctl}, $_, 1, 0, 0, 0 for $no_new_privileges, $adopt_orphans;
  pipe my $from_child, my $to_parent;
  # Our own calls must not be held. So the child sets the filter, and shares its descriptors with us until it is replaced.
  my $fork_sharing_descriptors = 0x411;
  my $child = syscall $arch->{clone}, $fork_sharing_descriptors, 0, 0, 0, 0;
  die "clone: $!\n" if $child < 0;
  unless ($child) {
    my $descriptor = set_filter($arch, $filter);
    syswrite $to_parent, pack 'l', $descriptor;
    $program->() if $descriptor >= 0;
    exit 127;
  }
  sysread $from_child, my $descriptor, 4;
  open my $listener, '<&=', unpack 'l', $descriptor or die "seccomp is not available\n";
  # From 6.6, a call is handed over on the same processor, which is faster.
  ioctl $listener, 0x40082104, 1;
  ($child, $listener);
}

# `$held` gives the arguments of each call by its number.
sub filter_for {
  my ($arch, $held, $holds_reads, @hidden) = @_;
  my ($load, $if_equal, $if_any_bit, $return) = (0x20, 0x15, 0x45, 0x06);
  my ($hold, $allow, $fail) = (0x7fc00000, 0x7fff0000, 0x50000);
  my @steps = ([$load, 0, 0, 4], [$if_equal, 1, 0, $arch->{id}], [$return, 0, 0, $allow], [$load, 0, 0, 0]);
  push @steps, [$if_equal, 0, 1, $_], [$return, 0, 0, $fail | $ENOSYS] for @hidden;
  while (my ($number, $kinds) = each %$held) {
    my @if_writing = ([$load, 0, 0, 16 + 8 * $#$kinds], [$if_any_bit, 1, 0, $FOR_WRITING], [$return, 0, 0, $allow]);
    my @then = (($kinds->[-1] eq 'open' && !$holds_reads ? @if_writing : ()), [$return, 0, 0, $hold]);
    push @steps, [$if_equal, 0, scalar @then, $number], @then;
  }
  join '', map { pack 'SCCL', @$_ } @steps, [$return, 0, 0, $allow];
}

sub set_filter {
  my ($arch, $filter) = @_;
  my $program = pack 'Sx6P', length($filter) / 8, $filter;
  # From 5.19, a signal need not interrupt a call that we are looking at.
  my ($with_listener, $uninterrupted) = (4 | 8, 32);
  my $descriptor = syscall $arch->{seccomp}, 1, $with_listener | $uninterrupted, $program;
  $descriptor >= 0 ? $descriptor : syscall $arch->{seccomp}, 1, $with_listener, $program;
}

# Waits a moment for a call. `$judge` gets its process, number and arguments, and returns an error's number or 0.
sub answer_next_call {
  my ($listener, $judge) = @_;
  my ($receive, $answer, $go_on) = (0xc0502100, 0xc0182101, 1);
  vec(my $ready = '', fileno $listener, 1) = 1;
  select($ready, undef, undef, 0.05) > 0 && ioctl $listener, $receive, my $call = "\0" x 80 or return;
  my ($id, @call) = unpack 'QLx4lx12q6', $call;
  my $error = $judge->(@call);
  ioctl $listener, $answer, my $reply = pack('QqlL', $id, 0, -$error, $error ? 0 : $go_on);
}

# A second line, from 5.19, for what the guard cannot see: a 32-bit program, or a link that changes as we look.
sub bound_writes {
  my ($create, $add, $restrict) = (444, 445, 446);
  my $version = syscall $create, 0, 0, 1;
  return if $version < 2;
  my $write_file = 1 << 1 | ($version >= 3 ? 1 << 14 : 0);
  my $write_folder = $write_file | 0x3ff0;
  my $rules = syscall $create, my $handled = pack('Q', $write_folder), 8, 0;
  for my $path (@_) {
    sysopen my $file, $path, $O_PATH or next;
    syscall $add, $rules, 1, my $rule = pack('Ql', -d $file ? $write_folder : $write_file, fileno $file), 0;
  }
  syscall $restrict, $rules, 0;
}
