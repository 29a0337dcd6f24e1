<abi-corpus version='2.1' soname='libpmraid.so.0'>
  <elf-function-symbols>
    <elf-symbol name='pmraid_attach' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_backup' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_bind_thread' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_close' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_copy' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_create' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_detach' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_drain' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_errormsg' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_event_fd' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_event_next' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_examine' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_fail' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_flush' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_get_info' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_get_progress' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_get_thread_costs' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_grow' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_handle_sigbus' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_limit_rate' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_locate' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_map' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_match' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_member_get_info' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_next_local' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_next_lost' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_open' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_persist' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_read' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_readd' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_readv' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_rename' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_replace' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_rescue_apply' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_rescue_free' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_rescue_get_info' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_rescue_get_member' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_rescue_next_lost' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_rescue_plan' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_rescue_read' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_scrub' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_scrub_cancel' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_scrub_get_mismatch' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_scrub_start' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_size' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_spare_add' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_spare_get_info' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_spare_remove' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_survey_free' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_survey_get_member' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_survey_get_namespace' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_survey_get_volume' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_survey_take' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_takeover' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_target_close' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_target_open' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_target_serve' version='LIBPMRAID_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_unmap' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_version' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_wait' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_wipe' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_write' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_writev' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_zero' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pmraid_zone_get_info' version='LIBPMRAID_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='error.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <function-decl name='pmraid_errormsg' mangled-name='pmraid_errormsg' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_errormsg@@LIBPMRAID_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='fork.c' language='LANG_C11'>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eeb'/>
    <var-decl name='fork_generation' type-id='f0981eeb' visibility='default'/>
  </abi-instr>
  <abi-instr address-size='64' path='thread_heap.c' language='LANG_C11'>
    <class-decl name='thread_heap' is-struct='yes' visibility='default' is-declaration-only='yes' id='7bed21d0'/>
    <var-decl name='thread_heap' type-id='7bed21d0' visibility='default'/>
  </abi-instr>
  <abi-instr address-size='64' path='costs.c' language='LANG_C11'>
    <class-decl name='pmraid_costs' size-in-bits='192' is-struct='yes' visibility='default' id='ab136e47'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stored_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='fences' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='ab136e47' size-in-bits='64' id='8d5d616f'/>
    <function-decl name='pmraid_get_thread_costs' mangled-name='pmraid_get_thread_costs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_get_thread_costs@@LIBPMRAID_0.1'>
      <parameter type-id='8d5d616f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <var-decl name='thread_costs' type-id='ab136e47' visibility='default'/>
  </abi-instr>
  <abi-instr address-size='64' path='backup.c' language='LANG_C11'>
    <class-decl name='pmraid_backup_opts' size-in-bits='448' is-struct='yes' visibility='default' id='94deba84'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bytes_per_second' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='progress' type-id='f7f24a1c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='progress_arg' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='lost' type-id='e611bf21' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='lost_arg' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_backup_report' size-in-bits='448' is-struct='yes' visibility='default' id='9f9aacd4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='size_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='copied_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='lost_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='time_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pause_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='slowed_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pmraid_backup_progress_fn' type-id='7ee67639' id='eb17a45d'/>
    <typedef-decl name='pmraid_range_fn' type-id='7c5064e4' id='d12e1f96'/>
    <qualified-type-def type-id='94deba84' const='yes' id='4ae4173d'/>
    <pointer-type-def type-id='4ae4173d' size-in-bits='64' id='fc105935'/>
    <pointer-type-def type-id='eb17a45d' size-in-bits='64' id='f7f24a1c'/>
    <pointer-type-def type-id='9f9aacd4' size-in-bits='64' id='7b2d6992'/>
    <pointer-type-def type-id='d12e1f96' size-in-bits='64' id='e611bf21'/>
    <function-decl name='pmraid_backup' mangled-name='pmraid_backup' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_backup@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fc105935'/>
      <parameter type-id='7b2d6992'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-type size-in-bits='64' id='7ee67639'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='7c5064e4'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='close.c' language='LANG_C11'>
    <function-decl name='pmraid_close' mangled-name='pmraid_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_close@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='create.c' language='LANG_C11'>
    <enum-decl name='pmraid_placement' id='aed40fbf'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_PLACE_AS_GIVEN' value='0'/>
      <enumerator name='PMRAID_PLACE_PER_NODE' value='1'/>
      <enumerator name='PMRAID_PLACE_ACROSS_NODES' value='2'/>
    </enum-decl>
    <class-decl name='pmraid_create_opts' size-in-bits='704' is-struct='yes' visibility='default' id='edf83f9e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='level' type-id='ec20245e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='placement' type-id='aed40fbf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='chunk_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='member_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='progress' type-id='757ba155' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='progress_arg' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='timeout_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='page_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='limit_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='edf83f9e' const='yes' id='06aadb93'/>
    <pointer-type-def type-id='06aadb93' size-in-bits='64' id='37f7e43b'/>
    <pointer-type-def type-id='68c05780' size-in-bits='64' id='90ca009e'/>
    <function-decl name='pmraid_create' mangled-name='pmraid_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_create@@LIBPMRAID_0.1'>
      <parameter type-id='90ca009e'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='37f7e43b'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='event.c' language='LANG_C11'>
    <enum-decl name='pmraid_event_type' id='42fc6c35'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_EVENT_MISSED' value='1'/>
      <enumerator name='PMRAID_EVENT_MEMBER_FAILED' value='2'/>
      <enumerator name='PMRAID_EVENT_VOLUME_FAILED' value='3'/>
      <enumerator name='PMRAID_EVENT_BLOCK_REPAIRED' value='4'/>
      <enumerator name='PMRAID_EVENT_DATA_LOST' value='5'/>
      <enumerator name='PMRAID_EVENT_REBUILD_STARTED' value='6'/>
      <enumerator name='PMRAID_EVENT_REBUILD_FINISHED' value='7'/>
      <enumerator name='PMRAID_EVENT_REBUILD_FAILED' value='8'/>
      <enumerator name='PMRAID_EVENT_SCRUB_STARTED' value='9'/>
      <enumerator name='PMRAID_EVENT_SCRUB_FINISHED' value='10'/>
      <enumerator name='PMRAID_EVENT_MISMATCH' value='11'/>
      <enumerator name='PMRAID_EVENT_SPARE_DROPPED' value='12'/>
      <enumerator name='PMRAID_EVENT_RANGE_IN_DOUBT' value='13'/>
      <enumerator name='PMRAID_EVENT_NO_SPACE' value='14'/>
      <enumerator name='PMRAID_EVENT_HANDLER_DISPLACED' value='15'/>
      <enumerator name='PMRAID_EVENT_MEMBER_DELETED' value='16'/>
      <enumerator name='PMRAID_EVENT_CHECKSUM_ERROR' value='17'/>
      <enumerator name='PMRAID_EVENT_MEMBER_UNRELIABLE' value='18'/>
      <enumerator name='PMRAID_EVENT_MAP_REVOKED' value='19'/>
      <enumerator name='PMRAID_EVENT_RESYNC_FAILED' value='20'/>
      <enumerator name='PMRAID_EVENT_GROWN' value='21'/>
      <enumerator name='PMRAID_EVENT_GROW_FAILED' value='22'/>
      <enumerator name='PMRAID_EVENT_SLOT_ATTACHED' value='23'/>
      <enumerator name='PMRAID_EVENT_SLOT_DETACHED' value='24'/>
      <enumerator name='PMRAID_EVENT_SUPERSEDED' value='25'/>
    </enum-decl>
    <class-decl name='pmraid_event' size-in-bits='41280' is-struct='yes' visibility='default' id='1e68f795'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='42fc6c35' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='slot' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='time_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='len' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='message' type-id='b54ce520' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8512'>
        <var-decl name='path' type-id='d16c6df4' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='1e68f795' size-in-bits='64' id='d1864845'/>
    <function-decl name='pmraid_event_fd' mangled-name='pmraid_event_fd' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_event_fd@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_event_next' mangled-name='pmraid_event_next' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_event_next@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='d1864845'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='examine.c' language='LANG_C11'>
    <enum-decl name='pmraid_member_state' id='a4b85770'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_MEMBER_ACTIVE' value='1'/>
      <enumerator name='PMRAID_MEMBER_MISSING' value='2'/>
      <enumerator name='PMRAID_MEMBER_STALE' value='3'/>
      <enumerator name='PMRAID_MEMBER_FAILED' value='4'/>
      <enumerator name='PMRAID_MEMBER_REBUILDING' value='5'/>
      <enumerator name='PMRAID_MEMBER_SPARE' value='6'/>
    </enum-decl>
    <enum-decl name='pmraid_persistence' id='e7868d37'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_PERSISTENCE_UNKNOWN' value='0'/>
      <enumerator name='PMRAID_PERSISTENCE_DAX' value='1'/>
      <enumerator name='PMRAID_PERSISTENCE_VOLATILE' value='2'/>
      <enumerator name='PMRAID_PERSISTENCE_PAGE' value='3'/>
      <enumerator name='PMRAID_PERSISTENCE_REMOTE' value='4'/>
    </enum-decl>
    <class-decl name='pmraid_examination' size-in-bits='35456' is-struct='yes' visibility='default' id='2236a9e0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='format_version' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='valid_copies' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='in_use' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='level' type-id='ec20245e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='placement' type-id='aed40fbf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='state' type-id='a4b85770' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='persistence' type-id='e7868d37' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='node' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='slot' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='member_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='failed_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='size_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='chunk_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='data_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='data_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='epoch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='epoch_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='created' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='volume_uuid' type-id='12e4ade3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1192'>
        <var-decl name='member_uuid' type-id='12e4ade3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1488'>
        <var-decl name='name' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2000'>
        <var-decl name='path' type-id='d16c6df4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='34816'>
        <var-decl name='page_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='34880'>
        <var-decl name='checksum_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='34944'>
        <var-decl name='reserved_for' type-id='59daf3ef' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='2236a9e0' size-in-bits='64' id='9cb4cc16'/>
    <function-decl name='pmraid_examine' mangled-name='pmraid_examine' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_examine@@LIBPMRAID_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9cb4cc16'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='info.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='128' id='ac1fa8c0'>
      <subrange length='16' type-id='f0981eec' id='848d0938'/>
    </array-type-def>
    <enum-decl name='pmraid_state' id='e1b29e6d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_STATE_HEALTHY' value='1'/>
      <enumerator name='PMRAID_STATE_DEGRADED' value='2'/>
      <enumerator name='PMRAID_STATE_REBUILDING' value='3'/>
      <enumerator name='PMRAID_STATE_FAILED' value='4'/>
    </enum-decl>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='pmraid_info' size-in-bits='2688' is-struct='yes' visibility='default' id='a2fa5073'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='level' type-id='ec20245e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='placement' type-id='aed40fbf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='state' type-id='e1b29e6d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='member_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='zone_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='tolerates' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='tolerates_now' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='in_use' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='needs_recovery' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='atomic_max_extents' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='atomic_max_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='size_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='chunk_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='epoch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='created' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='kernel' type-id='ac1fa8c0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='uuid' type-id='12e4ade3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1128'>
        <var-decl name='name' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='recovered' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1696'>
        <var-decl name='recovered_records' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='recovered_batches' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='recovery_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='dropped_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='lost_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='spare_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2016'>
        <var-decl name='live' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='local_read_percent' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2080'>
        <var-decl name='local_write_percent' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='page_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='checksum_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='mapped_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='resync_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='scrubbed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='scrub_mismatched_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='unrepaired_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2560'>
        <var-decl name='opened_epoch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2624'>
        <var-decl name='superseded' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_member_info' size-in-bits='75584' is-struct='yes' visibility='default' id='a918f59e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='slot' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='zone' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='state' type-id='a4b85770' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='persistence' type-id='e7868d37' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='node' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='emulated' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='shares_module' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='size_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='data_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='data_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='uuid' type-id='12e4ade3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='808'>
        <var-decl name='path' type-id='d16c6df4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='33600'>
        <var-decl name='bad_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='33664'>
        <var-decl name='shutdown_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='33728'>
        <var-decl name='rebuilt_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='33792'>
        <var-decl name='rebuilding_path' type-id='d16c6df4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='66560'>
        <var-decl name='reads' type-id='86695194' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='66816'>
        <var-decl name='writes' type-id='86695194' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='67072'>
        <var-decl name='caveat' type-id='b54ce520' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='75264'>
        <var-decl name='checksum_errors' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='75328'>
        <var-decl name='unreliable' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='75392'>
        <var-decl name='primary_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='75456'>
        <var-decl name='poison_repaired_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='75520'>
        <var-decl name='wrong_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_traffic' size-in-bits='256' is-struct='yes' visibility='default' id='86695194'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='local_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='remote_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='local_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='remote_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_zone_info' size-in-bits='512' is-struct='yes' visibility='default' id='1ce86a1e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='size_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='row_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='node_mask' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='first_slot' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='member_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='group_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='node' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='fragment_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <qualified-type-def type-id='a3af4db2' const='yes' id='8da85a73'/>
    <pointer-type-def type-id='8da85a73' size-in-bits='64' id='59063a1b'/>
    <pointer-type-def type-id='a2fa5073' size-in-bits='64' id='f88e55a3'/>
    <pointer-type-def type-id='a918f59e' size-in-bits='64' id='d6287864'/>
    <pointer-type-def type-id='1ce86a1e' size-in-bits='64' id='7c5113d4'/>
    <function-decl name='pmraid_version' mangled-name='pmraid_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_version@@LIBPMRAID_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pmraid_size' mangled-name='pmraid_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_size@@LIBPMRAID_0.1'>
      <parameter type-id='59063a1b'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='pmraid_get_info' mangled-name='pmraid_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_get_info@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f88e55a3'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_zone_get_info' mangled-name='pmraid_zone_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_zone_get_info@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='7c5113d4'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_member_get_info' mangled-name='pmraid_member_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_member_get_info@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='d6287864'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_spare_get_info' mangled-name='pmraid_spare_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_spare_get_info@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='d6287864'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_next_lost' mangled-name='pmraid_next_lost' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_next_lost@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='e190c31f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='match.c' language='LANG_C11'>
    <function-decl name='pmraid_match' mangled-name='pmraid_match' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_match@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='open.c' language='LANG_C11'>
    <class-decl name='pmraid_open_opts' size-in-bits='384' is-struct='yes' visibility='default' id='a104841a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='winner' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='timeout_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='veto' type-id='05c12dba' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='veto_arg' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pmraid_veto_fn' type-id='1ba7747a' id='4b3d81c5'/>
    <qualified-type-def type-id='a104841a' const='yes' id='30c92c27'/>
    <pointer-type-def type-id='30c92c27' size-in-bits='64' id='d9b05877'/>
    <pointer-type-def type-id='4b3d81c5' size-in-bits='64' id='05c12dba'/>
    <function-decl name='pmraid_open' mangled-name='pmraid_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_open@@LIBPMRAID_0.1'>
      <parameter type-id='90ca009e'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d9b05877'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-type size-in-bits='64' id='1ba7747a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='80f4b756'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='repair.c' language='LANG_C11'>
    <enum-decl name='pmraid_activity' id='36fe6435'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_ACTIVITY_IDLE' value='0'/>
      <enumerator name='PMRAID_ACTIVITY_REBUILD' value='1'/>
      <enumerator name='PMRAID_ACTIVITY_SCRUB' value='2'/>
      <enumerator name='PMRAID_ACTIVITY_RESYNC' value='3'/>
      <enumerator name='PMRAID_ACTIVITY_GROW' value='4'/>
    </enum-decl>
    <enum-decl name='pmraid_outcome' id='2ba028ac'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_OUTCOME_UNREPAIRED' value='1'/>
      <enumerator name='PMRAID_OUTCOME_REPAIRED' value='2'/>
      <enumerator name='PMRAID_OUTCOME_UNSETTLED' value='3'/>
      <enumerator name='PMRAID_OUTCOME_CONTESTED' value='4'/>
      <enumerator name='PMRAID_OUTCOME_NO_GOOD_COPY' value='5'/>
    </enum-decl>
    <enum-decl name='pmraid_verdict' id='6ee0bfb1'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_VERDICT_PROVED' value='1'/>
      <enumerator name='PMRAID_VERDICT_GUESSED' value='2'/>
      <enumerator name='PMRAID_VERDICT_CHOSEN' value='3'/>
      <enumerator name='PMRAID_VERDICT_CHECKSUM' value='4'/>
    </enum-decl>
    <class-decl name='pmraid_mismatch' size-in-bits='512' is-struct='yes' visibility='default' id='c10282e3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='verdict' type-id='6ee0bfb1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='outcome' type-id='2ba028ac' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='other_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='member_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='member_len' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='len' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_progress' size-in-bits='9728' is-struct='yes' visibility='default' id='07be0e68'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='activity' type-id='36fe6435' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='slot' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='done_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='total_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='bytes_per_second' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='seconds_left' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='rate_limit' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='copied_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='mismatched_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='repaired_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='wrong_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='suspect_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='trusted_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='error' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='864'>
        <var-decl name='message' type-id='b54ce520' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9088'>
        <var-decl name='damaged_superblock_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9152'>
        <var-decl name='repaired_superblock_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9216'>
        <var-decl name='scrub_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9280'>
        <var-decl name='guessed_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9344'>
        <var-decl name='chosen_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9408'>
        <var-decl name='listed_mismatches' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9472'>
        <var-decl name='unlisted_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9536'>
        <var-decl name='unlisted_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9600'>
        <var-decl name='unlisted_len' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9664'>
        <var-decl name='skipped_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_scrub_opts' size-in-bits='192' is-struct='yes' visibility='default' id='e1d147d1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='trusted_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='e1d147d1' const='yes' id='ef5f8ab6'/>
    <pointer-type-def type-id='ef5f8ab6' size-in-bits='64' id='6f673394'/>
    <pointer-type-def type-id='c10282e3' size-in-bits='64' id='27b39ee3'/>
    <pointer-type-def type-id='07be0e68' size-in-bits='64' id='cb4b560e'/>
    <function-decl name='pmraid_get_progress' mangled-name='pmraid_get_progress' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_get_progress@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='cb4b560e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_fail' mangled-name='pmraid_fail' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_fail@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_replace' mangled-name='pmraid_replace' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_replace@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_readd' mangled-name='pmraid_readd' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_readd@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_spare_add' mangled-name='pmraid_spare_add' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_spare_add@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_spare_remove' mangled-name='pmraid_spare_remove' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_spare_remove@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='80f4b756'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_scrub' mangled-name='pmraid_scrub' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_scrub@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_scrub_start' mangled-name='pmraid_scrub_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_scrub_start@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='6f673394'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_scrub_get_mismatch' mangled-name='pmraid_scrub_get_mismatch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_scrub_get_mismatch@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='27b39ee3'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_scrub_cancel' mangled-name='pmraid_scrub_cancel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_scrub_cancel@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_limit_rate' mangled-name='pmraid_limit_rate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_limit_rate@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_wait' mangled-name='pmraid_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_wait@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='reshape.c' language='LANG_C11'>
    <class-decl name='pmraid_grow_opts' size-in-bits='320' is-struct='yes' visibility='default' id='47a93d77'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='member_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='members' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='member_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='47a93d77' const='yes' id='dfadf0e6'/>
    <pointer-type-def type-id='dfadf0e6' size-in-bits='64' id='ead21124'/>
    <class-decl name='pmraid' is-struct='yes' visibility='default' is-declaration-only='yes' id='a3af4db3'/>
    <function-decl name='pmraid_grow' mangled-name='pmraid_grow' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_grow@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='ead21124'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_attach' mangled-name='pmraid_attach' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_attach@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_detach' mangled-name='pmraid_detach' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_detach@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_rename' mangled-name='pmraid_rename' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_rename@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='survey.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='256' id='16dc656a'>
      <subrange length='32' type-id='f0981eec' id='ae5bde82'/>
    </array-type-def>
    <enum-decl name='pmraid_domain' id='04466b34'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_DOMAIN_UNKNOWN' value='0'/>
      <enumerator name='PMRAID_DOMAIN_NONE' value='1'/>
      <enumerator name='PMRAID_DOMAIN_MEMORY_CONTROLLER' value='2'/>
      <enumerator name='PMRAID_DOMAIN_CPU_CACHE' value='3'/>
    </enum-decl>
    <enum-decl name='pmraid_health' id='9687217e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_HEALTH_UNKNOWN' value='0'/>
      <enumerator name='PMRAID_HEALTH_OK' value='1'/>
      <enumerator name='PMRAID_HEALTH_WARNING' value='2'/>
      <enumerator name='PMRAID_HEALTH_CRITICAL' value='3'/>
    </enum-decl>
    <enum-decl name='pmraid_mode' id='eba0eefb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_MODE_DISABLED' value='1'/>
      <enumerator name='PMRAID_MODE_RAW' value='2'/>
      <enumerator name='PMRAID_MODE_SECTOR' value='3'/>
      <enumerator name='PMRAID_MODE_FSDAX' value='4'/>
      <enumerator name='PMRAID_MODE_DEVDAX' value='5'/>
      <enumerator name='PMRAID_MODE_SYSTEM_RAM' value='6'/>
    </enum-decl>
    <class-decl name='pmraid_survey_member' size-in-bits='41664' is-struct='yes' visibility='default' id='e164b5c0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='error' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='volume_uuid' type-id='12e4ade3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='device' type-id='16dc656a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='648'>
        <var-decl name='path' type-id='d16c6df4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='33416'>
        <var-decl name='message' type-id='b54ce520' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_survey_namespace' size-in-bits='42816' is-struct='yes' visibility='default' id='24c73ab5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='mode' type-id='eba0eefb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='domain' type-id='04466b34' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='health' type-id='9687217e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='node' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='emulated' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='usable' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='size_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='align_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bad_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='error' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='volume_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='volume_uuid' type-id='12e4ade3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='808'>
        <var-decl name='volume_name' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1320'>
        <var-decl name='name' type-id='16dc656a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1576'>
        <var-decl name='device' type-id='16dc656a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1832'>
        <var-decl name='mount_point' type-id='d16c6df4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='34600'>
        <var-decl name='message' type-id='b54ce520' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_survey_volume' size-in-bits='9344' is-struct='yes' visibility='default' id='60835008'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='level' type-id='ec20245e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='state' type-id='e1b29e6d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='error' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='member_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='found_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='in_use' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='size_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='uuid' type-id='12e4ade3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='616'>
        <var-decl name='name' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1128'>
        <var-decl name='message' type-id='b54ce520' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='d2ef786d' const='yes' id='c468ed92'/>
    <pointer-type-def type-id='c468ed92' size-in-bits='64' id='e92e38a8'/>
    <pointer-type-def type-id='d2ef786d' size-in-bits='64' id='e2bafbcd'/>
    <pointer-type-def type-id='e2bafbcd' size-in-bits='64' id='d35a8ca5'/>
    <pointer-type-def type-id='e164b5c0' size-in-bits='64' id='8403f1c6'/>
    <pointer-type-def type-id='24c73ab5' size-in-bits='64' id='2f0f55e5'/>
    <pointer-type-def type-id='60835008' size-in-bits='64' id='ed7adffe'/>
    <class-decl name='pmraid_survey' is-struct='yes' visibility='default' is-declaration-only='yes' id='d2ef786d'/>
    <function-decl name='pmraid_survey_take' mangled-name='pmraid_survey_take' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_survey_take@@LIBPMRAID_0.1'>
      <parameter type-id='d35a8ca5'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_survey_get_namespace' mangled-name='pmraid_survey_get_namespace' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_survey_get_namespace@@LIBPMRAID_0.1'>
      <parameter type-id='e92e38a8'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='2f0f55e5'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_survey_get_volume' mangled-name='pmraid_survey_get_volume' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_survey_get_volume@@LIBPMRAID_0.1'>
      <parameter type-id='e92e38a8'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='ed7adffe'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_survey_get_member' mangled-name='pmraid_survey_get_member' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_survey_get_member@@LIBPMRAID_0.1'>
      <parameter type-id='e92e38a8'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='8403f1c6'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_survey_free' mangled-name='pmraid_survey_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_survey_free@@LIBPMRAID_0.1'>
      <parameter type-id='e2bafbcd'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='takeover.c' language='LANG_C11'>
    <class-decl name='pmraid_takeover_opts' size-in-bits='192' is-struct='yes' visibility='default' id='367fa939'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='timeout_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='367fa939' const='yes' id='57c9a7d4'/>
    <pointer-type-def type-id='57c9a7d4' size-in-bits='64' id='307374da'/>
    <function-decl name='pmraid_takeover' mangled-name='pmraid_takeover' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_takeover@@LIBPMRAID_0.2'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='307374da'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='wipe.c' language='LANG_C11'>
    <function-decl name='pmraid_wipe' mangled-name='pmraid_wipe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_wipe@@LIBPMRAID_0.1'>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='locate.c' language='LANG_C11'>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <class-decl name='pmraid_extent' size-in-bits='320' is-struct='yes' visibility='default' id='091b1777'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='len' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='node_mask' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='slot' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='node' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint64_t' type-id='f0981eec' id='8910171f'/>
    <typedef-decl name='size_t' type-id='f0981eec' id='b59d7dce'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eec'/>
    <pointer-type-def type-id='a3af4db2' size-in-bits='64' id='68c05780'/>
    <pointer-type-def type-id='091b1777' size-in-bits='64' id='e190c31f'/>
    <function-decl name='pmraid_locate' mangled-name='pmraid_locate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_locate@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='e190c31f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_next_local' mangled-name='pmraid_next_local' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_next_local@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='e190c31f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_bind_thread' mangled-name='pmraid_bind_thread' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_bind_thread@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <class-decl name='pmraid' is-struct='yes' visibility='default' is-declaration-only='yes' id='a3af4db2'/>
  </abi-instr>
  <abi-instr address-size='64' path='read.c' language='LANG_C11'>
    <class-decl name='pmraid_read_iov' size-in-bits='192' is-struct='yes' visibility='default' id='a1fb5652'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='buf' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='len' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='a1fb5652' const='yes' id='ad55f625'/>
    <pointer-type-def type-id='ad55f625' size-in-bits='64' id='ed52599d'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='pmraid_read' mangled-name='pmraid_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_read@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_readv' mangled-name='pmraid_readv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_readv@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='ed52599d'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='write.c' language='LANG_C11'>
    <class-decl name='pmraid_iov' size-in-bits='192' is-struct='yes' visibility='default' id='f2036a5b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='buf' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='len' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='f2036a5b' const='yes' id='0ae8377a'/>
    <pointer-type-def type-id='0ae8377a' size-in-bits='64' id='7b8f12f0'/>
    <function-decl name='pmraid_write' mangled-name='pmraid_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_write@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_writev' mangled-name='pmraid_writev' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_writev@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='7b8f12f0'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_zero' mangled-name='pmraid_zero' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_zero@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='map.c' language='LANG_C11'>
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df'/>
    <function-decl name='pmraid_map' mangled-name='pmraid_map' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_map@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='f0981eeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_unmap' mangled-name='pmraid_unmap' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_unmap@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='map_persist.c' language='LANG_C11'>
    <function-decl name='pmraid_drain' mangled-name='pmraid_drain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_drain@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_flush' mangled-name='pmraid_flush' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_flush@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_persist' mangled-name='pmraid_persist' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_persist@@LIBPMRAID_0.1'>
      <parameter type-id='68c05780'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_copy' mangled-name='pmraid_copy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_copy@@LIBPMRAID_0.2'>
      <parameter type-id='68c05780'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='sigbus.c' language='LANG_C11'>
    <function-decl name='pmraid_handle_sigbus' mangled-name='pmraid_handle_sigbus' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_handle_sigbus@@LIBPMRAID_0.1'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='rescue.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8192' id='b54ce520'>
      <subrange length='1024' type-id='f0981eec' id='c60446f8'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='296' id='12e4ade3'>
      <subrange length='37' type-id='f0981eec' id='aa6426fb'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='32768' id='d16c6df4'>
      <subrange length='4096' type-id='f0981eec' id='bc1b5ddc'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='512' id='59daf3ef'>
      <subrange length='64' type-id='f0981eec' id='b10be967'/>
    </array-type-def>
    <enum-decl name='pmraid_level' id='ec20245e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_LEVEL_0' value='1'/>
      <enumerator name='PMRAID_LEVEL_LINEAR' value='2'/>
      <enumerator name='PMRAID_LEVEL_1' value='3'/>
      <enumerator name='PMRAID_LEVEL_4' value='4'/>
      <enumerator name='PMRAID_LEVEL_5' value='5'/>
      <enumerator name='PMRAID_LEVEL_6' value='6'/>
      <enumerator name='PMRAID_LEVEL_10' value='7'/>
    </enum-decl>
    <enum-decl name='pmraid_rescue_use' id='b8a4029d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PMRAID_RESCUE_UNUSED' value='1'/>
      <enumerator name='PMRAID_RESCUE_CURRENT' value='2'/>
      <enumerator name='PMRAID_RESCUE_WIPED' value='3'/>
      <enumerator name='PMRAID_RESCUE_STALE' value='4'/>
      <enumerator name='PMRAID_RESCUE_REBUILT' value='5'/>
    </enum-decl>
    <class-decl name='pmraid_rescue_info' size-in-bits='1344' is-struct='yes' visibility='default' id='65d3abab'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='needed' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='crashed' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='joined' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='member_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='range_count' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='level' type-id='ec20245e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='unknown_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='empty_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='size_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='lost_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='uuid' type-id='12e4ade3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='808'>
        <var-decl name='name' type-id='59daf3ef' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_rescue_member' size-in-bits='41152' is-struct='yes' visibility='default' id='f3e94c1d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='use' type-id='b8a4029d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='slot' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='epoch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='path' type-id='d16c6df4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32960'>
        <var-decl name='message' type-id='b54ce520' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pmraid_rescue_opts' size-in-bits='384' is-struct='yes' visibility='default' id='14f431fd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='winner' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='timeout_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='progress' type-id='757ba155' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='progress_arg' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pmraid_progress_fn' type-id='7c5064e4' id='3b665d94'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <qualified-type-def type-id='16f5b8ba' const='yes' id='933c6b55'/>
    <pointer-type-def type-id='933c6b55' size-in-bits='64' id='471d38ed'/>
    <qualified-type-def type-id='14f431fd' const='yes' id='1691c75c'/>
    <pointer-type-def type-id='1691c75c' size-in-bits='64' id='fd7cfec2'/>
    <pointer-type-def type-id='3b665d94' size-in-bits='64' id='757ba155'/>
    <pointer-type-def type-id='16f5b8ba' size-in-bits='64' id='d854f6c8'/>
    <pointer-type-def type-id='d854f6c8' size-in-bits='64' id='6fc0a5c6'/>
    <pointer-type-def type-id='65d3abab' size-in-bits='64' id='31d5cd9b'/>
    <pointer-type-def type-id='f3e94c1d' size-in-bits='64' id='0c476fcd'/>
    <class-decl name='pmraid_rescue' is-struct='yes' visibility='default' is-declaration-only='yes' id='16f5b8ba'/>
    <function-decl name='pmraid_rescue_plan' mangled-name='pmraid_rescue_plan' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_rescue_plan@@LIBPMRAID_0.2'>
      <parameter type-id='6fc0a5c6'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='fd7cfec2'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_rescue_get_info' mangled-name='pmraid_rescue_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_rescue_get_info@@LIBPMRAID_0.2'>
      <parameter type-id='471d38ed'/>
      <parameter type-id='31d5cd9b'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_rescue_get_member' mangled-name='pmraid_rescue_get_member' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_rescue_get_member@@LIBPMRAID_0.2'>
      <parameter type-id='471d38ed'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='0c476fcd'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_rescue_next_lost' mangled-name='pmraid_rescue_next_lost' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_rescue_next_lost@@LIBPMRAID_0.2'>
      <parameter type-id='471d38ed'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='e190c31f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_rescue_read' mangled-name='pmraid_rescue_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_rescue_read@@LIBPMRAID_0.2'>
      <parameter type-id='d854f6c8'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_rescue_apply' mangled-name='pmraid_rescue_apply' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_rescue_apply@@LIBPMRAID_0.2'>
      <parameter type-id='d854f6c8'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_rescue_free' mangled-name='pmraid_rescue_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_rescue_free@@LIBPMRAID_0.2'>
      <parameter type-id='d854f6c8'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='target.c' language='LANG_C11'>
    <class-decl name='pmraid_target_opts' size-in-bits='384' is-struct='yes' visibility='default' id='01a4b1dd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sz' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='listen' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='key_file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='log' type-id='5162b67a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='log_arg' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pmraid_log_fn' type-id='fda39aa9' id='382937eb'/>
    <qualified-type-def type-id='01a4b1dd' const='yes' id='811065e4'/>
    <pointer-type-def type-id='811065e4' size-in-bits='64' id='fad0434a'/>
    <pointer-type-def type-id='382937eb' size-in-bits='64' id='5162b67a'/>
    <pointer-type-def type-id='3e9c69da' size-in-bits='64' id='60fe3848'/>
    <pointer-type-def type-id='60fe3848' size-in-bits='64' id='1232c246'/>
    <function-decl name='pmraid_target_open' mangled-name='pmraid_target_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_target_open@@LIBPMRAID_0.2'>
      <parameter type-id='1232c246'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fad0434a'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_target_serve' mangled-name='pmraid_target_serve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_target_serve@@LIBPMRAID_0.2'>
      <parameter type-id='60fe3848'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pmraid_target_close' mangled-name='pmraid_target_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pmraid_target_close@@LIBPMRAID_0.2'>
      <parameter type-id='60fe3848'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <class-decl name='pmraid_target' is-struct='yes' visibility='default' is-declaration-only='yes' id='3e9c69da'/>
    <function-type size-in-bits='64' id='fda39aa9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
