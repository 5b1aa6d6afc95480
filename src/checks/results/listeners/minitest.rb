# Watches minitest's reporter. The records are described in ../listeners.ts.
# `minitest.rb` and `minitest/autorun.rb` on RUBYLIB load this, which loads the real ones. A plugin would not do:
# minitest 6 loads none unasked, and no version loads them when a test file does not load.
require_relative 'records'

module RalphHooksMinitest
  extend RalphHooksRecords
  SPEC_NUMBER = /\Atest_\d{4,}_/.freeze
  LIBRARY = File.join(__dir__, 'ruby')
  @results = []

  class << self
    attr_reader :results
    attr_accessor :partial

    def begin_run
      return if @pid || !ENV['RUBYLIB'].to_s.include?(LIBRARY)

      @pid = Process.pid
      restore_environment
      # Exit handlers run last to first, so this follows minitest's own.
      at_exit { finish($!) if Process.pid == @pid }
    end

    def watch(reporter)
      return if !@pid || @records

      start_records('minitest')
      reporter.singleton_class.prepend(Reporter)
    end

    def finish(error)
      if @records
        # Tests run in any order, and those of one name are told apart by theirs.
        record(*results.sort_by { |it| [it.klass.to_s, it.name] }.map { |it| entry_of(it) })
        record(partial: partial, exitCode: (0 if error.nil? || error.is_a?(SystemExit)))
      elsif error && !error.is_a?(SystemExit)
        start_records('minitest')
        record({ file: loading_file(error), status: 'failed', wholeFile: true, error: text_of(error) },
               { partial: 'minitest stops when a file does not load', exitCode: 1 })
      end
    rescue StandardError
      nil
    end

    def loading_file(error)
      loading = error.backtrace.grep(/:in .<(?:top \(required\)|main)>/).map { |frame| frame[/\A.*?(?=:\d+:in )/] }
      paths = [*loading.reverse, error.message[/\A.*?\.rb(?=:\d)/]].compact.map { |it| absolute(it) }
      paths.find { |it| it.start_with?("#{RalphHooksRecords::FOLDER}/") && it.end_with?('.rb') && !it.include?('/gems/') }
    end

    def entry_of(result)
      group = result.name.match?(SPEC_NUMBER) ? result.klass.to_s.gsub('::', ' > ') : result.klass
      status = result.skipped? ? 'skipped' : result.passed? ? 'passed' : 'failed'
      error = result.failure.respond_to?(:error) ? result.failure.error : result.failure
      { file: absolute(file_of(result)), name: "#{group} > #{result.name.sub(SPEC_NUMBER, '')}",
        status: status, error: (text_of(error) if status == 'failed') }
    end

    # A test that comes from a shared module belongs to the file of its class.
    def file_of(result)
      @classes ||= Minitest::Runnable.runnables.to_h { |it| [it.name, it] }
      group = @classes[result.klass]
      is_shared = group.instance_method(result.name).owner != group
      ((is_shared && Object.const_source_location(result.klass)) || result.source_location).first
    rescue NameError
      result.source_location.first
    end

    def absolute(path)
      File.expand_path(path, RalphHooksRecords::FOLDER)
    end
  end

  module Reporter
    def record(result)
      RalphHooksMinitest.results << result
      super
    rescue Interrupt
      # This is how Rails and the plugins fail fast.
      RalphHooksMinitest.partial = 'minitest stopped at a failure'
      raise
    end
  end

  module Hooks
    def autorun
      RalphHooksMinitest.begin_run
      super
    end

    def init_plugins(*)
      super.tap { RalphHooksMinitest.watch(reporter) }
    end
  end

  $LOAD_PATH.delete(LIBRARY)
  require 'minitest'
  Minitest.singleton_class.prepend(Hooks)
end
