# What the listeners in Ruby share. The records are described in ../listeners.ts.
module RalphHooksRecords
  FOLDER = Dir.pwd

  def start_records(runner)
    @records = File.join(__dir__, "#{(Time.now.to_f * 1000).to_i}-#{Process.pid}.jsonl")
    record(runner: runner, folder: FOLDER)
  end

  # Requiring json could pick another version of that gem than the project's.
  def json(value)
    return value.to_s unless value.is_a?(String)

    text = value.encode('UTF-8', invalid: :replace, undef: :replace).scrub
    "\"#{text.gsub(/["\\\x00-\x1f]/) { |it| format('\\u%04x', it.ord) }}\""
  end

  def record(*entries)
    lines = entries.map { |entry| "{#{entry.compact.map { |key, value| "\"#{key}\":#{json(value)}" }.join(',')}}\n" }
    File.write(@records, lines.join, mode: 'a')
  rescue StandardError
    nil
  end

  def text_of(error)
    return text_of(error.all_exceptions.first) if error.respond_to?(:all_exceptions)

    kind = error.class.name.to_s.start_with?('RSpec', 'Minitest') ? '' : "#{error.class}: "
    frames = (error.backtrace || []).first(50).map { |frame| "    at #{frame.sub(/:in .*/, '')}" }
    ["#{kind}#{error.message[0, 20_000]}", *frames].join("\n")
  end

  # The tests get the environment that the user gave, so a runner that they start is not read.
  def restore_environment
    File.foreach(File.join(__dir__, 'added'), chomp: true, encoding: 'UTF-8') do |line|
      name, added = line.split('=', 2)
      next unless ENV[name]&.include?(added)

      value = ENV[name].gsub(/[ :;]#{Regexp.escape(added)}|#{Regexp.escape(added)}[ :;]?/, '')
      ENV[name] = value.empty? ? nil : value
    end
  end
end
