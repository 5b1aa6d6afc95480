# ARCH LOG [write PATH | add-to FOLDER | block ADDRESS | offline 1 | reads 1]... run PROGRAM...
# Runs a program, and refuses its calls that would change another path or reach such an address. Each refusal goes to
# LOG, ended by a NUL: the path, or `server`. Offline, it reaches only DNS and the servers that it starts.
# With `reads`, LOG also gets each path that it looks for in vain, after a `?`, and each listing: `*PID PROGRAM/FOLDER`.
my ($arch, $log_path) = ($of_arch{+shift}, shift);
my %given;
while ((my $option = shift) ne 'run') { push @{ $given{$option} }, shift }
my $writable = join '|', '(?!)', map { quotemeta s{/\z}{}r } @{ $given{write} };
my ($temp) = @{ $given{'add-to'} };
my %is_blocked = map { (m{^/} && resolved($_) || $_) => 1 } @{ $given{block} };
my ($EACCES, $ECONNREFUSED, $FROM_CWD, $NO_FOLLOW, $DNS) = (13, 111, -100, 0x100, 53);
# Any program may use these, to look up a name or to log.
my $SYSTEM_SOCKET = qr{^(?:/var)?/run/(?:nscd|systemd/(?:resolve|userdb|journal))/|^/var/lib/sss/pipes/};

my $bounds_writes = '/' !~ m{^(?:$writable)/};
my @calls = $bounds_writes ? (values %calls, $given{reads} ? values %lookups : ()) : $calls{connect};
my %held = map { $_->[$arch->{column}] => [@$_[2 .. $#$_]] } grep { defined $_->[$arch->{column}] } @calls;
open my $log, '>>', $log_path or die "$log_path: $!\n";
my ($child, $listener) = start_held($arch, filter_for($arch, \%held, $given{reads}, @hidden_calls), sub {
  bound_writes(@{ $given{write} }, $temp // ()) if $bounds_writes;
  delete $ENV{PERL_BADLANG};
  exec { $ARGV[0] } @ARGV;
});

# We outlive the program, whose calls would fail without us.
@SIG{qw(TERM INT HUP CHLD)} = (sub { }) x 4;
answer_next_call($listener, \&judge) until waitpid(-1, 1) == $child;
exit($? & 127 ? 128 + ($? & 127) : $? >> 8);

sub judge {
  my ($pid, $number, @values) = @_;
  my @kinds = @{ $held{$number} };
  return note_listing($pid, $values[0]) if $kinds[0] eq 'list';
  my $flags = $values[$#kinds];
  my $only_reads = $kinds[-1] eq 'lookup' || ($kinds[-1] eq 'open' && !($flags & $FOR_WRITING));
  open my $memory, '<', "/proc/$pid/mem" or return $only_reads ? 0 : $EACCES;
  return note_lookup($pid, $memory, $kinds[0] eq 'dir' ? @values : ($FROM_CWD, @values)) if $only_reads;
  my $dir = $FROM_CWD;
  for my $at (0 .. $#kinds) {
    my ($kind, $value, $path) = ($kinds[$at], $values[$at], '');
    $dir = unpack 'l', pack 'q', $value if $kind eq 'dir' || $kind eq 'fd';
    next if $kind =~ /^(?:dir|open|at|-)$/;
    my $bytes = '';
    sysseek $memory, $value, 0 and sysread $memory, $bytes, 4096 unless $kind eq 'fd';
    if ($kind eq 'bind' || $kind eq 'connect') {
      my $address = substr $bytes, 0, $values[$at + 1] & 0xff;
      ($path, my @names) = address_in($address);
      if ($kind eq 'connect') {
        return refuse('server', $ECONNREFUSED) if is_server($pid, $path, @names);
        note_if_missing($pid, $FROM_CWD, $path) if $given{reads};
        return $given{offline} ? judge_offline($pid, $address) : 0;
      }
      $has_bound{$_} = 1 for $address, readlink "/proc/$pid/fd/$values[0]";
      return 0 if $path eq '';
    } else {
      $path = unpack 'Z*', $bytes;
    }
    my $follows = $kind eq 'file' && !($kinds[-1] eq 'at' && $flags & $NO_FOLLOW);
    my $real = real_path($pid, $dir, $path, $follows) // return 0;
    my $must_be_new = $kind eq 'new' || $kind eq 'bind';
    my $may_be_new = $must_be_new || $kind eq 'target' || ($kinds[-1] eq 'open' && $flags & $O_CREAT);
    # It fails by itself, with the error that the program expects. To open a folder makes a file with no name.
    return 0 if lstat $real ? $must_be_new || ($kinds[-1] eq 'open' && -d _) : !$may_be_new;
    return refuse($real, $EACCES) unless may_change($real);
    $has_bound{$real} = 1 if $kind eq 'bind';
  }
  0;
}

sub note_lookup {
  my ($pid, $memory, $dir, $address) = @_;
  my $bytes = '';
  sysseek $memory, $address, 0 and sysread $memory, $bytes, 1024;
  note_if_missing($pid, unpack('l', pack 'q', $dir), unpack 'Z*', $bytes);
}

sub note_if_missing {
  my ($pid, $dir, $path) = @_;
  return 0 if $path eq '';
  $path = readlink(start_of($pid, $dir)) . "/$path" unless $path =~ m{^/};
  syswrite $log, "?$path\0" unless $was_sought{$path}++ || -e $path;
  0;
}

# A listing takes several calls, and any thread may make it.
sub note_listing {
  my ($thread, $folder) = @_;
  return 0 unless text_of("/proc/$thread/fdinfo/$folder") =~ /^pos:\s+0$/m;
  my ($pid) = text_of("/proc/$thread/status") =~ /^Tgid:\s+(\d+)/m;
  my $program = readlink("/proc/$thread/exe") =~ s{.*/}{}sr;
  syswrite $log, "*$pid $program" . readlink(start_of(@_)) . "\0";
  0;
}

sub text_of { open my $file, '<', shift or return ''; join '', <$file> }

sub start_of { $_[1] == $FROM_CWD ? "/proc/$_[0]/cwd" : "/proc/$_[0]/fd/$_[1]" }

sub refuse { syswrite $log, "$_[0]\0"; $_[1] }

# The temporary folder is everybody's, so there the program may change only what it has made.
sub may_change {
  my ($path) = @_;
  "$path/" =~ m{^(?:$writable)/} or $temp && $path =~ m{^(\Q$temp\E/[^/]+)} && ($is_own{$1} ||= !lstat $1);
}

# A blocked host may also stand where a socket's path was.
sub is_server {
  my ($pid, $socket, @names) = @_;
  return grep { $is_blocked{$_} } @names if $socket eq '';
  grep { $is_blocked{$_} } $socket =~ s{^/}{}r, real_path($pid, $FROM_CWD, $socket, 1);
}

sub judge_offline {
  my ($pid, $address) = @_;
  my ($socket, undef, $port, $is_local) = address_in($address);
  my $is_abstract = $socket eq '' && unpack('S', $address) == 1;
  return $has_bound{$address} ? 0 : refuse('server', $ECONNREFUSED) if $is_abstract;
  if ($socket ne '') {
    my $real = real_path($pid, $FROM_CWD, $socket, 1);
    return !-e $real || $has_bound{$real} || $real =~ $SYSTEM_SOCKET ? 0 : refuse('server', $ECONNREFUSED);
  }
  return 0 if !$port || $port == $DNS;
  return refuse('server', $ECONNREFUSED) unless $is_local;
  return 0 if $is_own_port{$port};
  # Where nothing listens, the user's run is refused too.
  my @listeners = listeners_on($port) or return $ECONNREFUSED;
  ($is_own_port{$port} = !grep { !$has_bound{$_} } @listeners) ? 0 : refuse('server', $ECONNREFUSED);
}

# The sockets that listen on a TCP port, by the names that their descriptors link to.
sub listeners_on {
  my $port = sprintf '%04X', shift;
  my @rows = map { split /^/, text_of("/proc/net/$_") } qw(tcp tcp6);
  map { /:$port 0+:0000 0A (?:\S+ +){5}(\d+)/ ? "socket:[$1]" : () } @rows;
}

# A socket's path. Or else an empty one, and the names that may be blocked: the host, the port and `localhost:PORT`.
sub address_in {
  my ($bytes) = @_;
  my ($family, $port) = unpack 'Sn', $bytes;
  return unpack 'x2Z*', $bytes if $family == 1;
  # An address of IPv6 that starts with ten zeros ends in one of IPv4, and `::1` reads as 0.0.0.1.
  my $host_at = $family == 2 ? 4 : $family == 10 ? 20 : return '';
  my $host = $family == 10 && $bytes !~ /^.{8}\0{10}/s ? '' : join '.', unpack 'C4', substr $bytes, $host_at;
  ('', $host, $port, $host =~ /^(?:127|0)\./ ? "localhost:$port" : ());
}

# Where a path leads for that process. Undefined when its folder is missing, or it is no file, as with a pipe.
sub real_path {
  my ($pid, $dir, $path, $follows) = @_;
  my $start = start_of($pid, $dir);
  my $full = $path eq '' ? $start : $path =~ m{^/} ? $path : "$start/$path";
  $full =~ s{^/(?:proc/(?:thread-)?self|dev(?=/fd/))/}{/proc/$pid/};
  my ($folder, $name) = $full =~ m{^(.*/)([^/]+)/*\z}s;
  my $real = $follows || $path eq '' || $name =~ /^\.{0,2}\z/ ? resolved($full) : undef;
  $real //= (resolved($folder) // return) =~ s{/?\z}{/$name}r;
  $real =~ m{^/} && $real !~ / \(deleted\)\z/ ? $real : undef;
}

sub resolved {
  sysopen my $file, $_[0], $O_PATH or return;
  readlink '/proc/self/fd/' . fileno $file;
}
