# [write PATH | block-port PORT | block-sockets | connect SOCKET]... run PROGRAM...
# A rule of Landlock's can only allow, so each port and socket that is not blocked gets one.
my ($create, $add, $restrict, $O_PATH) = (444, 445, 446, 1 << 21);
my ($connect_tcp, $connect_unix) = (1 << 1, 1 << 16);
my $truncate = syscall($create, 0, 0, 1) >= 3 ? 1 << 14 : 0;
my $write_file = 1 << 1 | $truncate;
my $write_folder = $write_file | 0x3ff0;

sub checked { $_[0] >= 0 or die "Landlock: $!\n"; $_[0] }

my (@paths, %blocked_ports, $blocks_sockets);
while ((my $option = shift // 'run') ne 'run') {
  if ($option eq 'block-port') { $blocked_ports{+shift} = 1 }
  elsif ($option eq 'block-sockets') { $blocks_sockets = 1 }
  else { push @paths, [shift, $option eq 'connect'] }
}

my $handled = pack 'QQ', $write_folder | ($blocks_sockets ? $connect_unix : 0), %blocked_ports ? $connect_tcp : 0;
my $rules = checked syscall $create, $handled, 16, 0;
for (@paths) {
  my ($path, $is_socket) = @$_;
  sysopen my $file, $path, $O_PATH or next;
  my $access = $is_socket ? $connect_unix : -d $file ? $write_folder : $write_file;
  syscall $add, $rules, 1, my $rule = pack('Ql', $access, fileno $file), 0;
}
for my $port (%blocked_ports ? grep { !$blocked_ports{$_} } 0 .. 65535 : ()) {
  checked syscall $add, $rules, 2, my $rule = pack('QQ', $connect_tcp, $port), 0;
}
checked syscall $restrict, $rules, 0;
delete $ENV{PERL_BADLANG};
exec { $ARGV[0] } @ARGV;
